"""A keyring in memory, so that no test meets the real one."""

import threading

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.keys = {}
        self.locked = False
        self.used_on_main_thread = False

    def get_password(self, service, username):
        return self._opened().get(username)

    def set_password(self, service, username, password):
        self._opened()[username] = password

    def delete_password(self, service, username):
        del self._opened()[username]

    def _opened(self):
        self.used_on_main_thread |= threading.current_thread() is threading.main_thread()
        if self.locked:
            raise KeyringLocked
        return self.keys
