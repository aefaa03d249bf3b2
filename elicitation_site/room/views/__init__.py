"""The pages that experts see, and the facilitator's views of them."""
