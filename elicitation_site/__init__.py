"""The Calibrant web application and command line."""
