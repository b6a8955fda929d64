"""Table contracts, and the schemas and documentation derived from them."""

from groundswell.lake.contracts.model import Contract, contract, declare_table, table_names

__all__ = ["Contract", "contract", "declare_table", "table_names"]
