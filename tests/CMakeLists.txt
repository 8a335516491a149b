find_package(GTest REQUIRED)
warren_add_folders()
