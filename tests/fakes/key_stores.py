"""Keeps tests away from the system's keyring, and from keys in the environment."""

import os
from contextlib import contextmanager
from unittest import mock

import keyring.core
from keyring.backend import KeyringBackend

from meanwhile.system.keys import KEY_VARIABLES


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        super().__init__()
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]


@contextmanager
def no_real_keys(backend=None):
    backend = backend or MemoryKeyring()
    # `keyring.get_keyring` would look for the system's, so the old value is not read through it.
    with (
        mock.patch.object(keyring.core, "_keyring_backend", backend),
        mock.patch.dict(os.environ, dict.fromkeys(KEY_VARIABLES, "")),
    ):
        yield backend
