from hypothesis import given, settings, strategies as st

from shelfgate.channels.jsonld.mapping.text import plain_text

TAGS = ["p", "br", "b", "i", "u", "em", "strong", "span", "div", "ul", "ol", "li", "h1", "h6"]
PIECES = st.one_of(
    st.builds("<{}{}{}>".format, st.sampled_from(["", "/"]), st.sampled_from(TAGS), st.sampled_from(["", "/", " /"])),
    st.sampled_from(["<", ">", "&", "amp;", "&lt;", "\r\n", "\xa0", "\0", '"', "<script>", "<table>"]),
    st.text(max_size=3),
)


@settings(max_examples=500, deadline=None)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_simple_tags_are_removed_as_the_parser_removes_them(markup):
    assert plain_text(f"<b></b>x{markup}") == plain_text(f'<b class="parsed"></b>x{markup}')
