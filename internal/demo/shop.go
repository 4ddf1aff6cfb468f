package demo

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

// shop makes up the records. It is not safe for concurrent use.
type shop struct {
	*rand.Rand
	serial int
}

func newShop() *shop { return &shop{Rand: rand.New(rand.NewPCG(1, 1)), serial: 1_400_000} }

func (s *shop) id(kind string) string {
	s.serial++
	return fmt.Sprintf("%s-%d", kind, s.serial)
}

func (s *shop) oneOf(choices ...string) string { return choices[s.IntN(len(choices))] }
func (s *shop) customer() string               { return fmt.Sprintf("cus-%05d", s.IntN(40_000)) }
func (s *shop) traceID() string                { return fmt.Sprintf("%016x", s.Uint64()) }

func (s *shop) sku() string {
	return fmt.Sprintf("%s-%03d", s.oneOf("MUG", "LAMP", "TEE", "BAG", "PEN", "RUG"), s.IntN(400))
}

func (s *shop) order() (key, value string) {
	key, quantity := s.id("ord"), 1+s.IntN(3)
	return key, fmt.Sprintf(`{"order":%q,"amount_cents":%d,"currency":%q,"customer":%q,"items":[{"sku":%q,"quantity":%d}],"gift":%t}`,
		key, quantity*(499+100*s.IntN(80)), s.oneOf("EUR", "EUR", "GBP", "USD"), s.customer(), s.sku(), quantity, s.IntN(12) == 0)
}

// malformedOrder has its amount as text, which charge cannot read.
func (s *shop) malformedOrder() (key, value string) {
	key = s.id("ord")
	return key, fmt.Sprintf(`{"order":%q,"amount_cents":"12,50 EUR","currency":null,"customer":%q,"items":[]}`, key, s.customer())
}

// charge is billing's work.
func charge(value []byte) error {
	var order struct {
		AmountCents int64 `json:"amount_cents"`
	}
	return json.Unmarshal(value, &order)
}

func (s *shop) upload() (key, value string) {
	key = s.id("img")
	return key, fmt.Sprintf(`{"image":%q,"sku":%q,"format":%q,"bytes":%d,"sizes":[160,640,1280]}`,
		key, s.sku(), s.oneOf("jpeg", "jpeg", "png", "heic"), 200_000+s.IntN(6_000_000))
}

func (s *shop) pageView() (key, value string) {
	key = s.customer()
	return key, fmt.Sprintf(`{"customer":%q,"path":"/products/%s","device":%q,"load_ms":%d}`,
		key, s.sku(), s.oneOf("phone", "phone", "desktop", "tablet"), 80+s.IntN(900))
}

func (s *shop) product() (key, value string) {
	key = s.sku()
	return key, fmt.Sprintf(`{"sku":%q,"price_cents":%d,"in_stock":%d,"colour":%q}`,
		key, 499+100*s.IntN(80), s.IntN(250), s.oneOf("sand", "moss", "slate", "coral"))
}

func (s *shop) shipment() (key, value string) {
	key = s.id("shp")
	return key, fmt.Sprintf(`{"shipment":%q,"status":%q,"customer":%q,"city":%q}`,
		key, s.oneOf("packed", "dispatched", "delivered"), s.customer(), s.oneOf("Lyon", "Leeds", "Malmö", "Kraków", "Porto"))
}

func (s *shop) payment() (key, value string) {
	key = s.id("pay")
	return key, fmt.Sprintf(`{"payment":%q,"customer":%q,"amount_cents":%d,"method":%q}`,
		key, s.customer(), 499+100*s.IntN(240), s.oneOf("card", "card", "wallet", "transfer"))
}

// malformedShipment is no JSON, which track cannot read.
func (s *shop) malformedShipment() (key, value string) {
	key = s.id("shp")
	return key, key + ";dispatched;" + s.customer() + ";Lyon"
}

// track is tracking's work.
func track(value []byte) error { return json.Unmarshal(value, new(struct{})) }

func (s *shop) invoice() (key, value string) {
	key, net := s.id("inv"), 1000+s.IntN(90_000)
	return key, fmt.Sprintf(`{"invoice":%q,"customer":%q,"net_cents":%d,"tax_cents":%d,"paid":%t}`,
		key, s.customer(), net, net/5, s.IntN(5) > 0)
}
