# Apart from the stories, whose unoptimised copies of inline functions would slow it threefold.
warren_tests(sweep LABEL simulation OPTIMISED USES simulator LINKS allocator)
