"""Numbers in sentences."""


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 pair" and "2,000 pairs". Give `many` where adding an s will not do."""
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
