"""Write what the manual takes from the product: the table of options, the gallery and the README's picture.

python scripts/build_docs.py
"""

from manual import gallery, options, picture

if __name__ == "__main__":
    for part in (options, gallery, picture):
        part.write()
