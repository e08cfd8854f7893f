"""`floortrace scan`: this computer as a receiver. It needs neither Django nor a data folder."""
