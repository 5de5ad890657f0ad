"""The links between the README, the pages under docs, and the comments that name those pages."""

import re

from harness import SOURCE

README = SOURCE / "README.md"
PAGES = sorted((SOURCE / "docs").glob("*.md"))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links_of(page):
    return [(page.parent / name if name else page, anchor)
            for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose_of(page))]


def test_each_link_leads_to_one_place():
    assert [(page.name, target.name, anchor) for page in [README, *PAGES] for target, anchor in links_of(page)
            if not target.exists() or (anchor and anchors_of(target).count(anchor) != 1)] == []


def test_readme_leads_to_every_page():
    assert set(PAGES) - {target for target, _ in links_of(README)} == set()


def test_pages_that_the_source_names_exist():
    files = [path for top in ("remote", "sampler", "gdb-plugin", "packaging", "demo")
             for path in (SOURCE / top).rglob("*") if path.suffix in (".c", ".h", ".py", ".mk")]
    named = {SOURCE / name for path in files for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named and named - set(PAGES) == set()
