"""What a piece of code takes from Meanwhile beyond its public API."""

import ast

import meanwhile
from meanwhile import markup, spoken, testing

PUBLIC = {
    "meanwhile": meanwhile.__all__,
    "meanwhile.conversation": ["ConversationHistory"],
    "meanwhile.markup": markup.__all__,
    "meanwhile.spoken": spoken.__all__,
    "meanwhile.testing": testing.__all__,
}


def private_imports(code):
    """`import meanwhile` counts too, as it would hide which names are used."""
    found = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            allowed = PUBLIC.get(node.module, ())
            found += [f"{node.module}.{x.name}" for x in node.names if x.name not in allowed]
    return [name for name in found if name.startswith(("meanwhile", "plugins"))]
