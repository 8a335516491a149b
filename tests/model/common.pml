/* What the models share. See docs/model-checking.md. */

/* Each RULE_ of a model is a rule of the code. With WITHOUT set to its number, the verifier leaves
 * that rule out. It is read at run time so that one verifier serves for all of them. */
byte left_out;
#define KEEPS(rule) (left_out != rule)
#define read_switch() c_code { now.left_out = getenv("WITHOUT") ? atoi(getenv("WITHOUT")) : 0; }

/* Sets of nodes, and of messages, are bit masks. */
#define BIT(one) (1 << (one))
#define HAS(set, one) (((set) >> (one)) & 1)
#define WITHOUT(set, one) ((set) & ~BIT(one))
#define WITHIN(part, whole) (((part) & ~(whole)) == 0)

/* These two are for sets of up to four. */

/* Replaces the set by any part of it. */
inline choose_part(set) {
  if :: HAS(set, 0) -> set = WITHOUT(set, 0) :: skip fi;
  if :: HAS(set, 1) -> set = WITHOUT(set, 1) :: skip fi;
  if :: HAS(set, 2) -> set = WITHOUT(set, 2) :: skip fi;
  if :: HAS(set, 3) -> set = WITHOUT(set, 3) :: skip fi
}

/* Replaces the set, which must not be empty, by any member of it. */
inline choose_member(set) {
  if
  :: HAS(set, 0) -> set = 0
  :: HAS(set, 1) -> set = 1
  :: HAS(set, 2) -> set = 2
  :: HAS(set, 3) -> set = 3
  fi
}
