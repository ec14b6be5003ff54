"""Cars on ray wheels, and the surfaces that they drive on."""
