"""Table contracts, and the schemas and documentation derived from them."""

from groundswell.lake.contracts.model import ENTRY_POINTS, Contract, contract, declare_table, table_names

__all__ = ["ENTRY_POINTS", "Contract", "contract", "declare_table", "table_names"]
