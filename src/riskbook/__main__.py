"""``python -m riskbook``."""

from riskbook.cli import app

if __name__ == "__main__":
    app(prog_name="riskbook")
