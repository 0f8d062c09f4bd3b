"""The web editor and the HTML reports."""
