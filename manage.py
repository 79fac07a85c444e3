#!/usr/bin/env python
from hitl_site.cli import main

if __name__ == "__main__":
    main()
