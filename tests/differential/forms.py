"""Text that reads differently in the three forms of a program."""

import re

KERNEL, PLAIN, HOST = range(3)  # The plain form is a kernel too, but has no classes.


def by_form(kernel, plain="", host=None):
    return f"«{kernel}¦{plain}»" if host is None else f"«{kernel}¦{plain}¦{host}»"


def in_form(text, form):
    def choose(match):
        choices = match[1].split("¦")
        return choices[form % len(choices)]

    while "«" in text:
        text = re.sub("«([^«»]*)»", choose, text)
    return text
