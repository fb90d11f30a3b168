from neurodev import Gene, Moment, Needs, Network, StructuralRule, Trace, setting


class ConnectCorrelated(StructuralRule):
    """Now and then, connects the unconnected pair of neurons whose activity is most correlated."""

    name = "connect-correlated"

    interval: int = setting(10, "Steps from one new synapse to the next.", ge=2)

    def genes(self) -> list[Gene]:
        return [Gene("weight", -1.0, 1.0)]

    def traces(self) -> list[Trace]:
        return [Trace("total", "neuron"), Trace("product", "pair")]

    def needs(self) -> Needs:
        return Needs(dormant_activity=True, spare_slots=2)

    def trigger(self, now: Moment) -> bool:
        return True  # the sums need every step

    def edit(self, network: Network, now: Moment) -> None:
        neurons = network.neurons
        total = now.traces.total
        product = now.traces.product
        for i in range(len(neurons)):
            total[i] += neurons[i].activity
            for j in range(len(neurons)):
                product[i, j] += neurons[i].activity * neurons[j].activity
        steps = now.step + 1
        if steps % self.interval:
            return
        best = 0.0
        pair = (0, 0)
        for i in range(len(neurons)):
            for j in range(len(neurons)):
                if i != j and network.may_read(i, j) and network.find(i, j) < 0:
                    shared = product[i, j] - total[i] * total[j] / steps
                    own_i = product[i, i] - total[i] ** 2 / steps
                    own_j = product[j, j] - total[j] ** 2 / steps
                    if min(own_i, own_j) > 1e-9 and shared > best * (own_i * own_j) ** 0.5:
                        best = shared / (own_i * own_j) ** 0.5
                        pair = (i, j)
        if best > 0:
            network.connect(pair[0], pair[1], now.genes.weight)
