"""How common words are, from the lists of the wordfreq package.

Its own functions cache the words that they are asked about, which would be people's words, and importing
it costs each process half a second. So only its data files are read.
"""

import gzip
from importlib.metadata import distribution
from pathlib import Path

import msgpack


def zipf_frequencies(language: str) -> dict[str, float]:
    """Rarest first, from 3 for once in a million words to about 7 for the commonest."""
    path = distribution("wordfreq").locate_file(f"wordfreq/data/small_{language}.msgpack.gz")
    _header, *buckets = msgpack.unpackb(gzip.decompress(Path(str(path)).read_bytes()))
    zipfs = [9 - centibels / 100 for centibels in range(len(buckets))]
    return {word: zipf for zipf, bucket in zip(zipfs[::-1], buckets[::-1], strict=True) for word in bucket}
