"""Running code as attempts: the graph, transactions, the scheduler and storage."""
