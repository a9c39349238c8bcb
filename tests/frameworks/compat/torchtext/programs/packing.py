"""Tiny archives in the publishers' layouts."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

CSV_FOLDERS = {
    "AmazonReviewFull": "amazon_review_full_csv",
    "AmazonReviewPolarity": "amazon_review_polarity_csv",
    "DBpedia": "dbpedia_csv",
    "SogouNews": "sogou_news_csv",
    "YahooAnswers": "yahoo_answers_csv",
    "YelpReviewFull": "yelp_review_full_csv",
    "YelpReviewPolarity": "yelp_review_polarity_csv",
}


def table(word):
    return f'"2","É ""{word}""","a\\nb, c."\n"1","two\nlines",""\n"3"," The end ","it\'s {word}"\n'


def pack(path, content):
    """Write text, or a dict of texts by name, in the form that the path's ending gives."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.name.endswith(".tar.gz"):
        with tarfile.open(path, "w:gz") as tar:
            for name, text in content.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                tar.addfile(member, io.BytesIO(text.encode()))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in content.items():
                archive.writestr(name, text)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(content.encode()))
    else:
        path.write_bytes(content.encode())
    return path
