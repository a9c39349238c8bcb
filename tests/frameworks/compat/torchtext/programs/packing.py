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


def talks(folder, pair, sets):
    """The files of one of IWSLT's archives."""
    files = {}
    for language in pair.split("-"):
        tagged = f"<url>none</url>\n<title>É</title>\n {language} É &amp; \n\n{language} 2\n"
        files[f"{folder}/train.tags.{pair}.{language}"] = tagged
        for name in sets:
            talk = f'<doc><title>no</title><seg id="1"> {language} {name} &amp; É </seg></doc>'
            files[f"{folder}/{name}.{pair}.{language}.xml"] = (
                f"<mteval><set>{talk * 2}</set></mteval>"
            )
    return files


def pack(path, content):
    """Write text, or a dict of texts by name, in the form that the path's ending gives."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.name.endswith((".tar.gz", ".tgz")):
        with tarfile.open(path, "w:gz") as tar:
            for name, text in content.items():
                packed = text if isinstance(text, bytes) else text.encode()
                member = tarfile.TarInfo(name)
                member.size = len(packed)
                tar.addfile(member, io.BytesIO(packed))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in content.items():
                archive.writestr(name, text)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(content.encode()))
    else:
        path.write_bytes(content.encode())
    return path
