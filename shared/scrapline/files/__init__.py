"""Reading scrap files as people write them, with the file and line in every error."""
