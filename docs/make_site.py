"""Builds the manual into site/, and fails on any warning, broken link or missing anchor.

The pages are written for a git forge. Sphinx gets a copy of them, to which this adds the
navigation, the API reference, and a page for each source file that they link to.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sphinx.cmd.build import build_main

ROOT = Path(__file__).resolve().parent.parent
SETTINGS, SITE = ROOT / "docs" / "site", ROOT / "site"
_LINK = re.compile(r'(\]\(|<a href=")([^#)":]+)')
_LANGUAGES = {".py": "python", ".pyi": "python", ".rs": "rust", ".toml": "toml", ".yml": "yaml"}


def gather(source: Path) -> None:
    """Copy the pages and their pictures, each to the place that it has in the repository."""
    shutil.copytree(ROOT / "docs" / "images", source / "docs" / "images")
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")):
        text = _relinked(page.read_text(encoding="utf-8"), page.parent, source)
        if page == ROOT / "README.md":
            text += navigation(text)
        _write(source / page.relative_to(ROOT), text)


def navigation(readme: str) -> str:
    """A group for each row of the README's table of pages. Sphinx warns of a page that has none."""
    groups = ""
    for row in readme.partition("\n## Documentation\n")[2].splitlines():
        if row.startswith("|") and (pages := re.findall(r"\]\(([^#)]+\.md)\)", row)):
            lines = ["```{toctree}", ":hidden:", f":caption: {row.split('|')[1]}", *pages, "```"]
            groups += "\n" + "\n".join(lines) + "\n"
    return groups


def _relinked(text: str, folder: Path, source: Path) -> str:
    """Links to the repository's other files and folders lead to pages that show them."""

    def relink(link: re.Match[str]) -> str:
        opening, target = link.groups()
        path = (folder / target).resolve()
        if path.suffix == ".md" or not path.exists() or not _show(path, source):
            return link[0]
        return opening + target.rstrip("/") + (".md" if opening == "](" else ".html")

    return _LINK.sub(relink, text)


def _show(path: Path, source: Path) -> bool:
    """Write the page of a folder or a text file. Any other file is copied, and has no page."""
    name = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        files = sorted(one.name for one in path.iterdir() if not one.name.startswith((".", "__")))
        listing = "\n".join(f"- [`{file}`]({path.name}/{file})" for file in files)
        body = _relinked(listing, path.parent, source)
    else:
        try:
            code = path.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, source / name)
            return False
        body = f"~~~~~~{_LANGUAGES.get(path.suffix, 'text')}\n{code}\n~~~~~~"
    _write(source / f"{name}.md", f"---\norphan: true\nnosearch: true\n---\n# {name}\n\n{body}\n")
    return True


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


class Page(HTMLParser):
    """The anchors of a built page, and each URL in it with its tag."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str | None] = {""}
        self.urls: set[tuple[str, str]] = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.anchors.update(value for name, value in attrs if name == "id")
        self.urls.update((tag, url) for name, url in attrs if url and name in ("href", "src"))


def faults(site: Path) -> Iterator[str]:
    """What Sphinx does not check: links in raw HTML, and that nothing loads from another host."""
    pages = {path: Page(path) for path in site.rglob("*.html")}
    for path, page in pages.items():
        for tag, url in sorted(page.urls):
            parts = urlsplit(url)
            if parts.scheme or parts.netloc:
                if tag != "a":
                    yield f"{path} loads {url} from another host."
                continue
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            if target not in pages and not target.is_file():
                yield f"{path} refers to {url}, which does not exist."
            elif target in pages and unquote(parts.fragment) not in pages[target].anchors:
                yield f"{path} links to {url}, which has no such anchor."


def main() -> None:
    sys.path.insert(0, str(SETTINGS))
    import reference

    shutil.rmtree(SITE, ignore_errors=True)
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as cache:
        gather(Path(source))
        reference.write_pages(Path(source))
        options = ["--fail-on-warning", "--nitpicky", "--quiet", "--jobs=auto"]
        folders = [f"--conf-dir={SETTINGS}", f"--doctree-dir={cache}", source, str(SITE)]
        if build_main([*options, *folders]):
            sys.exit(1)
    shutil.copy(SITE / "README.html", SITE / "index.html")
    # Sphinx does not see the pictures in raw HTML.
    shutil.copytree(ROOT / "docs" / "images", SITE / "docs" / "images")
    if found := list(faults(SITE)):
        sys.exit("\n".join(found))
    print(f"Open {SITE / 'index.html'}")


if __name__ == "__main__":
    main()
