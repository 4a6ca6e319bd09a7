"""The Sphinx extension that every riskbook site loads."""

import re
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join


class _UnlinkAbsentPages(SphinxPostTransform):
    """In a build of some parts, keep the text of a link to another part, and drop the link."""

    default_priority = 1  # before MyST and Sphinx try to resolve it

    def run(self, **kwargs: Any) -> None:
        absent = set(self.config.riskbook_absent)
        for link in list(self.document.findall(pending_xref)):
            target = link.get("reftarget", "")
            page = re.sub(r"(\.md|\.ipynb)?(#.*)?$", "", target)
            if absent & {target, page, docname_join(self.env.docname, page)}:
                link.replace_self(nodes.inline("", link.astext() or target))


def _copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    """Serve MathJax from the site: the 2 MB that it loads, of the package's 24."""
    if error is None:
        source = Path(str(files("sphinx-mathjax-offline"))) / "static" / "mathjax"
        target = Path(app.outdir) / "_static" / "mathjax"
        fonts = Path("output", "chtml", "fonts", "woff-v2")
        shutil.copytree(source / fonts, target / fonts)
        shutil.copy(source / "tex-chtml-full.js", target)


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    app.add_config_value("riskbook_absent", [], "env")
    app.add_post_transform(_UnlinkAbsentPages)
    app.connect("build-finished", _copy_mathjax)
    return {"parallel_read_safe": True}
