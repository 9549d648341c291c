"""An account's accent colour, turned into tokens that stay readable whatever colour was chosen."""

Colour = tuple[int, ...]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
# --surface and --hover in the stylesheet: the easiest and the hardest background for text.
LIGHT = (WHITE, (237, 237, 241))
DARK = ((23, 23, 28), (38, 38, 46))
TEXT_CONTRAST = 4.6
SHAPE_CONTRAST = 3


def parse(text: str) -> Colour:
    return tuple(bytes.fromhex(text.removeprefix("#")))


def luminance(colour: Colour) -> float:
    shares = (channel / 255 for channel in colour)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def mix(base: Colour, added: Colour, share: float) -> Colour:
    return tuple(round(b + (a - b) * share) for b, a in zip(base, added, strict=True))


def most_legible_on(background: Colour) -> Colour:
    return max(WHITE, BLACK, key=lambda ink: contrast(ink, background))


def stand_out(colour: Colour, backgrounds: list[Colour], ratio: float) -> Colour:
    """The colour, made just dark or light enough to have this contrast with every background."""
    shades = (mix(colour, most_legible_on(backgrounds[0]), step / 50) for step in range(51))
    return next(shade for shade in shades if all(contrast(shade, each) >= ratio for each in backgrounds))


def accent_tokens(accent: Colour, surface: Colour, hover: Colour) -> dict[str, Colour]:
    fill = stand_out(accent, [surface], SHAPE_CONTRAST)
    soft = mix(surface, fill, 0.12)
    return {
        "accent": fill,
        "on-accent": most_legible_on(fill),
        "accent-ink": stand_out(accent, [surface, hover, soft], TEXT_CONTRAST),
        "accent-soft": soft,
    }


def accent_stylesheet(accent: str) -> str:
    light, dark = (_rule(accent_tokens(parse(accent), *theme)) for theme in (LIGHT, DARK))
    return f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}\n"


def _rule(tokens: dict[str, Colour]) -> str:
    return (
        ".roomy { " + " ".join(f"--{name}: #{bytes(value).hex()};" for name, value in tokens.items()) + " }"
    )
