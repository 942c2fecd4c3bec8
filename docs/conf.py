"""Sphinx's settings, for the manual and the API reference."""

project = "covey"
root_doc = "contents"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "py:obj"
html_show_copyright = False

autodoc_default_options = {
    "members": True,
    "exclude-members": "set_fit_request, set_partial_fit_request",
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # a table may be of any type
napoleon_use_ivar = True
napoleon_use_param = False
