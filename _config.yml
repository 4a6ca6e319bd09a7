# Jupyter Book's settings. `riskbook build` executes the notebooks first, then renders with these.
title: riskbook
author: The riskbook contributors
copyright: "2027"
logo: book/static/logo.svg
only_build_toc_files: true

execute:
  execute_notebooks: "off"

parse:
  # Without linkify and substitution, which would make markup of a user's column names.
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  favicon: book/static/logo.svg
  use_multitoc_numbering: false

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list, less Thebe, whose script fails on a page without a server.
    extensions:
      - jupyter_book
      - myst_nb
      - riskbook.publish.extension
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_bibfiles: []
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    html_copy_source: false
    html_css_files: [riskbook.css]
    html_js_files: [riskbook.js]
    # Summaries are fetched, which a browser forbids when the site is opened from a folder.
    html_show_search_summary: false
    html_static_path: [book/static]
    html_theme_options:
      footer_content_items: [extra-footer.html]
      home_page_in_toc: true
      logo: {text: riskbook}
      navbar_persistent: []
      search_bar_text: Search
      use_download_button: false
      use_fullscreen_button: false
    html_context:
      default_mode: auto
    language: en
    mathjax_path: mathjax/tex-chtml-full.js
    myst_dmath_allow_digits: false
    myst_heading_anchors: 3
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nitpick_ignore_regex: [["py:.*", ".*"]]
    numfig: false
    smartquotes_action: qD
