"""Scripts that must be stopped, each with words from its error."""

RUNAWAYS = {
    "endless loop": (
        "while True:\n    try:\n        pass\n    except BaseException:\n        pass",
        "time limit",
    ),
    "memory bomb": ("x = []\nwhile True:\n    x.append('a' * 10**6 + str(len(x)))", "memory limit"),
    "one huge value": ("'a' * 10**11", "memory limit"),
    "doubling output": ("x = [1]\nfor _ in range(60):\n    x = [x, x]\nx", "limit"),
    "recursion": ("def f():\n    return f()\nf()", "RecursionError"),
    "clock watching": ("while time.time() > 0:\n    pass", "limit"),
    "print flood": ("while True:\n    print('x' * 1000)", "time limit"),
    "file": ("open('notes.txt', 'w').write('x')", "cannot use files"),
    "path": ("from pathlib import Path\nPath('notes.txt').read_text()", "cannot use files"),
    "environment": ("import os\nos.getenv('LANG')", "cannot use files or the system"),
    "import": ("import subprocess\nsubprocess.run(['true'])", "cannot import subprocess"),
    "hidden import": ("__import__('os')", "not defined"),
    "socket": ("import socket\nsocket.socket()", "cannot import socket"),
}
