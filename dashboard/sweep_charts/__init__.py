"""A sweep's charts. Each plots places on the board's columns, so that a box dragged on one is a
selection that all the others can show. None uses WebGL, which is slow without a graphics card."""
