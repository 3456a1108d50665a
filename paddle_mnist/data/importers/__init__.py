"""One file for each form of data besides plain IDX, and the search through folders and archives."""
