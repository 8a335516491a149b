warren_add_folders()
