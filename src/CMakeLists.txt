warren_add_folders()
warren_enforce_layers()
