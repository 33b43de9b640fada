"""`verify`: request every old URL from a deployed site, and see where it ends."""
