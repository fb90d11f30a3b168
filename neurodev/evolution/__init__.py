"""One run: generations, confirmation, and the champion."""
