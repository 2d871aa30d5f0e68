"""Standard values: names, addresses, companies, codes and dates."""
