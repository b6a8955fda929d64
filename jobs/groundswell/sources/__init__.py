"""One folder for each service. `config/services.py` lists them, and the rest finds these modules by name:

options.py   `Options`, its table in the settings, which names the client. It imports nothing heavy.
formats.py   `FORMATS`, the saved files that `ingest` reads.
erasing.py   `RULES`, which find a post or an account in an archived answer.

Each is optional. By custom, client.py makes the requests and records.py maps the answers to posts.
"""
