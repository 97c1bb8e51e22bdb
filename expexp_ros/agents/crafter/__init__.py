"""The paper's second experiment: the Digger, who wants a diamond and no fighting."""
