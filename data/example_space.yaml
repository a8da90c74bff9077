x: [-5, 5]
y: [-5, 5]
teeth: {type: integer, low: 1, high: 20}
finish: {type: choice, options: [plain, ribbed, dimpled]}
