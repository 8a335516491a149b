"""Programs that load a broker through real client libraries."""
