import os

# No test, benchmark or screenshot looks for model servers at ports that are not its own.
os.environ["MEANWHILE_SERVER_PORTS"] = ""
