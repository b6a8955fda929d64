"""What a collection of links holds, in the seven dimensions of Nwala's Collection Characterizing Suite."""
