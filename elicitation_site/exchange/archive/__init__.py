"""A whole panel as one file, which another install can import. See docs/file-formats.md."""

from elicitation_site.exchange.archive.reading import Archive, is_archive, read_archive
from elicitation_site.exchange.archive.storing import store_archive
from elicitation_site.exchange.archive.writing import write_archive

__all__ = ["Archive", "is_archive", "read_archive", "store_archive", "write_archive"]
