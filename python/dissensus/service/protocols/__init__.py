"""The routes of protocol sessions. The stores keep the rules, and these only carry JSON to them."""
