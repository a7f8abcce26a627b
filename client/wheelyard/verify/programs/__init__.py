"""Programs that are copied into a scratch environment and run there. None of them imports the client."""
