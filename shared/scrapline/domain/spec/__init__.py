"""What a scrap says to do, and when."""
