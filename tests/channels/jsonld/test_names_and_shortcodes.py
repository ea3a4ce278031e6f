import pytest

from shelfgate.channels.jsonld.mapping.text import plain_text, without_entities


@pytest.mark.parametrize(
    ("description", "text"),
    [
        ('[et_pb_section bb="1"][et_pb_text]Soft.[/et_pb_text][/et_pb_section][size_chart]', "Soft."),
        ("<p>[row][col span=&#8221;6&#8243;]One[/col][col]Two[/col][/row]</p>", "One Two"),
        ('[caption id="a1"]<img src="a.jpg"> Front[/caption] [gallery ids=1,2] [button link="/x"]', "Front"),
        ("[dropcap]W[/dropcap]ool [embed]https://v.example.org/1[/embed]", "Wool"),
        ('Mug {{widget type="Block" id="3"}}', "Mug"),
        *((own, own) for own in ("[2-pack] [new] [XL] [A_1] [max load=5kg] [video inside]", "R&D, cut&copy &notes;")),
        ("<b>cut&copy</b> &amp; paste", "cut&copy & paste"),
    ],
)
def test_shortcodes_leave_a_description_and_its_authors_text_stays(description, text):
    assert plain_text(description) == text


def test_only_whole_entities_are_decoded():
    assert without_entities("Tom &amp; Jo&#039;s R&D &#8211; <M> [2-pack]") == "Tom & Jo's R&D – <M> [2-pack]"


@pytest.mark.only("sqlite")
def test_names_and_links_in_the_json_ld(markup):
    skus = [{"options": [["Color", color]]} for color in ("Black &amp; white", "Red")]
    first, _ = markup.add("K", skus=skus, title="Pot &amp; lid", brand="B&amp;B", url="www.example.org/pot")
    markup.build()
    group = markup.get(f"/jsonld/{first}.json").json
    variant = group["hasVariant"][0]
    assert (group["name"], group["brand"]["name"], group["url"]) == ("Pot & lid", "B&B", "https://www.example.org/pot")
    assert (variant["name"], variant["color"]) == ("Pot & lid - Black & white", "Black & white")
