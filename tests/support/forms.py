"""What a browser would send for a page's form, if nothing in it were changed."""

from html.parser import HTMLParser


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.textarea = {}, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "textarea":
            self.textarea = given["name"]
        elif tag == "input" and "name" in given and given.get("type") != "file":
            if given.get("type") not in ("checkbox", "radio"):
                self.values[given["name"]] = given.get("value", "")
            elif "checked" in given:
                self.values[given["name"]] = given.get("value", "on")

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea], self.textarea = data.removeprefix("\n"), None


def fields_of(response):
    parser = _Fields()
    parser.feed(response.text)
    return parser.values
