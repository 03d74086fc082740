"""The web report: the queries' answers as data, and the page in web/ that draws them."""
