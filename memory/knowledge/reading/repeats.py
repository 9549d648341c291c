"""What a site repeats on its pages, such as a banner or a footer that is not marked as one."""

from collections import Counter
from collections.abc import Sequence

from memory.knowledge.reading.blocks import Block

_FEWEST_REPEATS = 3


def without_repeats(pages: Sequence[Sequence[Block]]) -> list[list[Block]]:
    """The blocks of each of a site's pages, less those that most of the pages repeat around their own.

    The first page that has such a block keeps it: the opening hours in a banner are still worth one passage.
    """
    counts = Counter(text for blocks in pages for text in {block.text for block in blocks})
    least = max(_FEWEST_REPEATS, len(pages) / 2)
    seen: set[str] = set()
    kept = []
    for blocks in pages:
        own = [at for at, block in enumerate(blocks) if counts[block.text] < least]
        # "Guarantee: 2 years" among a product's details says something of that product.
        sections = {blocks[at].heading for at in own} - {()}
        kept.append(
            [
                block
                for at, block in enumerate(blocks)
                if block.text not in seen
                or (block.heading in sections and at < own[-1] and _is_detail(block))
            ]
        )
        seen.update(block.text for block in blocks if counts[block.text] >= least)
    return kept


def _is_detail(block: Block) -> bool:
    """A table's row or a list's item."""
    return block.text.startswith("- ") or ": " in block.text[:40]
