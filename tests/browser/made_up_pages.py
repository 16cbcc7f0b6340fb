"""Pages for the tests of the page's writers."""

from PIL import Image

from mtirt.render import blocks as b


def page_of(*blocks, answers=(), flags=()):
    return b.Page("made up", "A test", flags, answers, [b.Section("part", "Part", blocks)])


def blank_png(path, inches=(3.5, 2), dpi=300):
    Image.new("L", [round(side * dpi) for side in inches], 200).save(path, dpi=(dpi, dpi))
    return path


def page_with_everywhere(text, png):
    """Return a page with `text` in every place that shows text, and the numbered copies of it."""
    copies = []

    def t():
        copies.append(f"[{len(copies)}:{text}]")
        return copies[-1]

    def table(searchable):
        columns = [b.Column(t()), b.Column(t(), 1, group=t()), b.Column(t(), right=True)]
        return b.Table(t(), columns, [[t(), 1.0, t()], [t(), t(), None]], searchable, [0])

    blocks = [
        b.Paragraph([t(), b.Strong(t()), b.Code(t()), b.Link(t(), "#part")]),
        b.Heading(t()),
        b.Bullets([t(), [b.Code(t())]]),
        b.Notice(t(), "bad"),
        table(searchable=False),
        b.Picture(png, t(), text),
        b.Copyable(t()),
        b.Copyable(t(), code=True),
        b.Details(t(), [b.Paragraph(t()), b.Details(t(), [table(searchable=True)])]),
    ]
    answer = b.Answer(t(), t(), t(), "good", "part")
    return b.Page(t(), t(), [b.Notice(t())], [answer], [b.Section("part", t(), blocks)]), copies
